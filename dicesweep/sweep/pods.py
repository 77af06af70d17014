"""A DaskCluster of the Dask operator, over TLS with keys made for this run.

The operator's own client speaks plain TCP, so the resources are made here, and the scheduler is
reached through a port-forward.
"""

import hashlib
import time
from contextlib import ExitStack, suppress
from typing import Any

import kr8s
from distributed import Security
from kr8s.objects import Secret, new_class

from dicesweep.console import say
from dicesweep.errors import InputError, RunError, nearest
from dicesweep.sweep.cluster import DASHBOARD, Connection, open_client

DaskCluster = new_class("DaskCluster", "kubernetes.dask.org/v1", namespaced=True)
DaskWorkerGroup = new_class("DaskWorkerGroup", "kubernetes.dask.org/v1", namespaced=True)
OPTIONS = ("image", "namespace", "resources", "pod")
TLS = ["--tls-ca-file", "/keys/cert.pem", "--tls-cert", "/keys/cert.pem", "--tls-key", "/keys/key.pem"]
PORT = 8786


def manifest(name: str, namespace: str, workers: int, options: dict[str, Any]) -> dict[str, Any]:
    def pod(role: str, *arguments: str) -> dict[str, Any]:
        container = {
            "name": role,
            "image": options["image"],
            "command": ["dask", role, *arguments, *TLS],
            "resources": options.get("resources", {"requests": {"cpu": "1", "memory": "2Gi"}})
            if role == "worker"
            else {},
            "volumeMounts": [{"name": "keys", "mountPath": "/keys", "readOnly": True}],
        }
        if role == "scheduler":
            container["ports"] = [{"name": "tcp-comm", "containerPort": PORT, "protocol": "TCP"}]
            container["readinessProbe"] = {"tcpSocket": {"port": "tcp-comm"}, "periodSeconds": 1}
        fixed = {"containers": [container], "volumes": [{"name": "keys", "secret": {"secretName": name}}]}
        usual = {"automountServiceAccountToken": False, "terminationGracePeriodSeconds": 2}
        return {**usual, **options.get("pod", {}), **fixed}

    address = f"tls://{name}-scheduler.{namespace}.svc.cluster.local:{PORT}"
    worker = [
        "--nthreads",
        "1",
        "--name",
        "$(DASK_WORKER_NAME)",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    return {
        "apiVersion": "kubernetes.dask.org/v1",
        "kind": "DaskCluster",
        "metadata": {"name": name, "namespace": namespace, "labels": {"app.kubernetes.io/name": "dicesweep"}},
        "spec": {
            "worker": {"replicas": workers, "spec": pod("worker", address, *worker)},
            "scheduler": {
                "spec": pod("scheduler", "--protocol", "tls", "--port", str(PORT), "--dashboard-address", DASHBOARD),
                "service": {
                    "type": "ClusterIP",
                    "selector": {"dask.org/cluster-name": name, "dask.org/component": "scheduler"},
                    "ports": [{"name": "tcp-comm", "protocol": "TCP", "port": PORT, "targetPort": "tcp-comm"}],
                },
            },
        },
    }


def start(run: str, workers: int, options: dict[str, Any], wait: float, stack: ExitStack) -> Connection:
    for key in sorted(options.keys() - set(OPTIONS)):
        raise InputError(
            f"Kubernetes has no cluster option '{key}'; it has {', '.join(OPTIONS)}.{nearest(key, OPTIONS)}"
        )
    if "image" not in options:
        raise InputError("Kubernetes needs an image with dicesweep: set `image` under [cluster-options] in --config.")
    try:
        return _start(f"dicesweep-{hashlib.sha256(run.encode()).hexdigest()[:10]}", workers, options, wait, stack)
    except RunError:
        raise
    except Exception as problem:  # from the kubeconfig, the network or the API server
        raise RunError(f"Kubernetes did not start the cluster: {problem!r}. Is the Dask operator installed?") from None


def _start(name: str, workers: int, options: dict[str, Any], wait: float, stack: ExitStack) -> Connection:
    namespace, keys = options.get("namespace") or kr8s.api().namespace, Security.temporary()
    cluster = DaskCluster(manifest(name, namespace, 1, options))

    def pods(selector: str = "") -> list[Any]:
        return list(kr8s.get("pods", namespace=namespace, label_selector=f"dask.org/cluster-name={name}{selector}"))

    def remove() -> None:
        with suppress(kr8s.NotFoundError):
            cluster.delete()
        deadline = time.monotonic() + 30
        while (cluster.exists() or pods()) and time.monotonic() < deadline:
            time.sleep(0.3)

    def explain() -> str:
        return " ".join(map(_state, pods())) or "No pod was made. Is the Dask operator running, and is there quota?"

    if cluster.exists():  # left by a client that was killed
        remove()
    cluster = DaskCluster(manifest(name, namespace, 1, options))
    cluster.create()
    stack.callback(remove)
    owner = {"apiVersion": cluster.version, "kind": cluster.kind, "name": name, "uid": cluster.metadata.uid}
    pems = {"cert.pem": keys.tls_worker_cert, "key.pem": keys.tls_worker_key}
    Secret(
        {"metadata": {"name": name, "namespace": namespace, "ownerReferences": [owner]}, "stringData": pems}
    ).create()
    deadline = time.monotonic() + wait
    while not (ready := [pod for pod in pods(",dask.org/component=scheduler") if _listening(pod)]):
        if time.monotonic() > deadline:
            raise RunError(f"No scheduler after {wait:g} s (--wait). {explain()}")
        time.sleep(0.5)
    port, page = (stack.enter_context(ready[0].portforward(remote, "auto", "127.0.0.1")) for remote in (PORT, 8787))
    client = open_client(f"tls://127.0.0.1:{port}", stack, security=keys)
    say(f"To see the dashboard from elsewhere: kubectl -n {namespace} port-forward pod/{ready[0].name} 8787")
    group, replicas = DaskWorkerGroup({"metadata": {"name": f"{name}-default", "namespace": namespace}}), 1

    def scale(wanted: int) -> None:
        """Only upwards: to retire a worker the operator would need an open port on the scheduler."""
        nonlocal replicas
        if wanted > replicas and group.exists():
            group.patch({"spec": {"worker": {"replicas": wanted}}})
            replicas = wanted

    return Connection(client, f"http://127.0.0.1:{page}", workers, scale, explain)


def _listening(pod: Any) -> bool:
    return any(state["type"] == "Ready" and state["status"] == "True" for state in pod.status.get("conditions", []))


def _state(pod: Any) -> str:
    states = [state for container in pod.status.get("containerStatuses", []) for state in container["state"].values()]
    troubles = [*states, *(state for state in pod.status.get("conditions", []) if state["status"] == "False")]
    why = next((f" ({state['reason']}: {state.get('message', '')})" for state in troubles if "reason" in state), "")
    return f"Pod {pod.name} is {pod.status.phase}{why}."
