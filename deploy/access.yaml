# All that `dicesweep --cluster kubernetes` needs in its namespace. Bind the role to your own user too.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: dicesweep
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: dicesweep
rules:
  - apiGroups: [kubernetes.dask.org]
    resources: [daskclusters, daskworkergroups]
    verbs: [create, get, list, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [pods/portforward]
    verbs: [get, create]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: dicesweep
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: dicesweep}
subjects:
  - {kind: ServiceAccount, name: dicesweep}
