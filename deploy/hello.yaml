# Runs `weft hello` in four pods. It has never been run on a cluster.
#
#   kubectl create secret generic weft-token --from-literal=token="$(openssl rand -hex 32)"
#   kubectl apply -f deploy/hello.yaml
#   kubectl logs --selector job-name=hello --tail=-1
#
# A StatefulSet takes the same Service, as its serviceName, and the same two variables. Give it
# `podManagementPolicy: Parallel`, since no pod is ready until all have joined.
apiVersion: v1
kind: Service
metadata:
  name: hello
spec:
  # Gives each pod a name, by which the others find pod 0 and its store.
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    job-name: hello
---
apiVersion: batch/v1
kind: Job
metadata:
  name: hello
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # A static group cannot take in a replacement.
  backoffLimit: 0
  template:
    spec:
      subdomain: hello
      restartPolicy: Never
      containers:
        - name: worker
          # Built from the Dockerfile beside this file.
          image: tensorweft
          imagePullPolicy: IfNotPresent
          command: ["weft", "hello"]
          env:
            - name: WORLD_SIZE
              value: "4"
            - name: WEFT_TOKEN
              valueFrom:
                secretKeyRef:
                  name: weft-token
                  key: token
