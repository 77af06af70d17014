"""The least that any program on Dask pays: two worker processes and one empty task."""

from distributed import Client

if __name__ == "__main__":
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as client:
        client.submit(int).result()
