# A cluster on one machine: a proxy, three hosts and Valkey. See docs/deploying.md.
#   GAME=/path/to/my-game VALKEY_PASSWORD=$(openssl rand -hex 16) docker compose -f deploy/compose.yaml up
name: mordant

x-host: &host
  build: { context: .., dockerfile: deploy/Dockerfile }
  restart: unless-stopped
  depends_on: [valkey]
  environment:
    MORDANT_CLUSTER_URL: redis://:${VALKEY_PASSWORD:?give Valkey a password}@valkey:6379
  # Longer than host.drain_ms.
  stop_grace_period: 31m
  # Each host adds its own address.
  entrypoint:
    - mordant
    - serve
    - --websocket=0.0.0.0:8083
    - --world=/worlds/world.mordant
    - --log=json
    - --rooms=500
    - --set=host.drain_ms=1800000
    - --set=host.proxies=172.28.0.10 x-forwarded-for

services:
  proxy:
    image: nginx:1.28-alpine
    restart: unless-stopped
    ports: ["8080:8080"]
    volumes: ["./nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    networks: { default: { ipv4_address: 172.28.0.10 } }

  # PUBLIC is the proxy as players reach it, such as wss://play.example.com.
  a:
    <<: *host
    command: ["--set=cluster.address=${PUBLIC:-ws://localhost:8080}/a/"]
    volumes: ["worlds-a:/worlds", "${GAME:?name the game's folder}:/game:ro"]
    networks: { default: { ipv4_address: 172.28.0.11 } }
  b:
    <<: *host
    command: ["--set=cluster.address=${PUBLIC:-ws://localhost:8080}/b/"]
    volumes: ["worlds-b:/worlds", "${GAME}:/game:ro"]
    networks: { default: { ipv4_address: 172.28.0.12 } }
  c:
    <<: *host
    command: ["--set=cluster.address=${PUBLIC:-ws://localhost:8080}/c/"]
    volumes: ["worlds-c:/worlds", "${GAME}:/game:ro"]
    networks: { default: { ipv4_address: 172.28.0.13 } }

  valkey:
    image: valkey/valkey:8-alpine
    restart: unless-stopped
    command: [valkey-server, --appendonly, "yes", --requirepass, "${VALKEY_PASSWORD}"]
    volumes: ["valkey:/data"]

networks:
  default:
    ipam:
      config: [{ subnet: 172.28.0.0/24, ip_range: 172.28.0.128/25 }]

volumes: { worlds-a: {}, worlds-b: {}, worlds-c: {}, valkey: {} }
