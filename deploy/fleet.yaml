# A cluster on Agones: each server has up to 100 rooms, and the Fleet grows with them. See docs/deploying.md.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: mordant
spec:
  replicas: 2
  scheduling: Packed
  # After an update, the old servers get this label, and drain.
  allocationOverflow:
    labels: { mordant/drain: "true" }
  template:
    spec:
      ports:
        - name: game
          portPolicy: Dynamic
          containerPort: 8081
          protocol: TCP # The default is UDP.
        - name: websocket
          portPolicy: Dynamic
          containerPort: 8083
          protocol: TCP
      health:
        initialDelaySeconds: 10
        periodSeconds: 5
        failureThreshold: 3
      counters:
        rooms:
          capacity: 100 # As --rooms.
        players:
          # Agones refuses a count above this.
          capacity: 100000
      template:
        spec:
          terminationGracePeriodSeconds: 1860 # Longer than host.drain_ms.
          # fsGroup does not apply to a ReadWriteMany claim.
          initContainers:
            - name: own-worlds
              image: my-game:1
              command: [chown, "1000:1000", /worlds]
              securityContext: { runAsUser: 0 }
              volumeMounts:
                - { name: worlds, mountPath: /worlds }
          containers:
            - name: mordant
              image: my-game:1 # Yours, with a mordant.toml in /game.
              args:
                - serve
                - --listen=0.0.0.0:8081
                - --websocket=0.0.0.0:8083
                - --world=/worlds/$(POD_NAME).mordant
                - --log=json
                - --rooms=100
                - --set=host.drain_ms=1800000
                # For each of up to 50 servers, so that together they cannot fill the volume.
                - --set=history.megabytes=256
                # A network volume may not hold a socket.
                - --set=host.control=/tmp/mordant.sock
              env:
                - name: POD_NAME
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.name
                - name: MORDANT_CLUSTER_URL
                  valueFrom:
                    secretKeyRef: { name: mordant, key: cluster-url }
              resources:
                # No limit on CPU: a throttled tick is a late one.
                requests: { cpu: 250m, memory: 256Mi }
                limits: { memory: 1Gi }
              volumeMounts:
                - { name: worlds, mountPath: /worlds }
          volumes:
            - name: worlds
              persistentVolumeClaim:
                claimName: mordant-worlds
---
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: mordant
spec:
  fleetName: mordant
  policy:
    type: Counter
    counter:
      key: rooms
      bufferSize: 100 # Rooms that can still be opened.
      minCapacity: 200
      maxCapacity: 5000
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: mordant-worlds
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 50Gi
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: mordant-prune
spec:
  schedule: "*/10 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: prune
              image: my-game:1
              # Two weeks, in 30 GB. The rest is for what is written between two runs.
              command: [prune-worlds, /worlds, "14", "30000"]
              volumeMounts:
                - { name: worlds, mountPath: /worlds }
          volumes:
            - name: worlds
              persistentVolumeClaim:
                claimName: mordant-worlds
