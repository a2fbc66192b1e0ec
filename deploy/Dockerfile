# From the top of the checkout: docker build -f deploy/Dockerfile -t mordant .
FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path host --root /usr/local

FROM debian:bookworm-slim
COPY --from=build /usr/local/bin/mordant /usr/local/bin/
COPY deploy/prune-worlds /usr/local/bin/
RUN install -d -o 1000 -g 1000 /worlds
# A mordant.toml in here is read, with its script and map. With none, the built-in game runs.
WORKDIR /game
USER 1000:1000
VOLUME /worlds
EXPOSE 8081
ENTRYPOINT ["mordant"]
CMD ["serve", "--listen=0.0.0.0:8081", "--world=/worlds/world.mordant", "--log=json"]
