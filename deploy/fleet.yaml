# Matches on Agones: each server plays one, and is then replaced. See docs/deploying.md.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: mordant
spec:
  replicas: 2
  scheduling: Packed
  template:
    spec:
      ports:
        - name: game
          portPolicy: Dynamic
          containerPort: 8081
          protocol: TCP # The default is UDP.
      health:
        initialDelaySeconds: 10
        periodSeconds: 5
        failureThreshold: 3
      counters:
        players:
          # Agones refuses a count above this, so keep it at match.max_players or more.
          capacity: 8
      template:
        spec:
          securityContext:
            fsGroup: 1000
          containers:
            - name: mordant
              image: my-game:1 # Yours, with a mordant.toml in /game.
              args:
                - serve
                - --listen=0.0.0.0:8081
                - --world=/worlds/$(POD_NAME).mordant
                - --log=json
                - --set=world.mode=match
                # A network volume may not hold a socket.
                - --set=host.control=/tmp/mordant.sock
              env:
                - name: POD_NAME
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.name
              resources:
                # No limit on CPU: a throttled tick is a late one.
                requests: { cpu: 100m, memory: 128Mi }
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
    type: Buffer
    buffer:
      bufferSize: 2 # Empty lobbies to keep ready.
      minReplicas: 2
      maxReplicas: 50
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
