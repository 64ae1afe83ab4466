# Milvus and the team indexer on one host. This file has not been run: see docs/team.md.
#
#   MILVUS_PASSWORD=... docker compose --file deploy/compose.yaml up --detach --build
#   MILVUS_PASSWORD=... docker compose --file deploy/compose.yaml exec milvus curl http://127.0.0.1:7787/status

services:
  milvus:
    image: milvusdb/milvus:v2.6.9
    command: [milvus, run, standalone]
    security_opt: ["seccomp:unconfined"]
    environment:
      DEPLOY_MODE: STANDALONE
      COMMON_STORAGETYPE: local
      ETCD_USE_EMBED: "true"
      ETCD_DATA_DIR: /var/lib/milvus/etcd
      ETCD_CONFIG_PATH: /milvus/configs/embedEtcd.yaml
    configs:
      - { source: etcd, target: /milvus/configs/embedEtcd.yaml }
      - { source: milvus, target: /milvus/configs/user.yaml }
    volumes: ["milvus:/var/lib/milvus"]
    ports: ["127.0.0.1:19530:19530"] # open it to the team only behind TLS
    healthcheck:
      test: [CMD, curl, --fail, "http://localhost:9091/healthz"]
      start_period: 90s
    restart: unless-stopped

  indexer:
    build:
      context: ..
      dockerfile_inline: |
        FROM python:3.12-slim
        RUN apt-get update && apt-get install --yes --no-install-recommends git openssh-client ca-certificates
        COPY pyproject.toml README.md LICENSE /backstory/
        COPY src /backstory/src
        RUN pip install --no-cache-dir "/backstory[team]"
    network_mode: service:milvus # so that the password crosses no network
    working_dir: /
    command: [sh, -c, "backstory embed && exec backstory team serve"] # `embed` fetches the model, once
    environment:
      BACKSTORY_HOME: /data
      HF_HOME: /data/models
      BACKSTORY_TEAM_MILVUS: http://127.0.0.1:19530
      BACKSTORY_TEAM_TOKEN: root:${MILVUS_PASSWORD:?set MILVUS_PASSWORD}
    volumes:
      - indexer:/data
      - ./settings.toml:/data/settings.toml:ro # with [team] repositories and schedule
      - ./ssh:/root/.ssh:ro # a read-only deploy key and known_hosts
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:7787/health')"]
      start_period: 5m
    depends_on:
      milvus: { condition: service_healthy, restart: true }
    restart: unless-stopped

configs:
  etcd:
    content: |
      listen-client-urls: http://127.0.0.1:2379
      advertise-client-urls: http://127.0.0.1:2379
      quota-backend-bytes: 4294967296
      auto-compaction-mode: revision
      auto-compaction-retention: "1000"
  milvus:
    content: |
      common:
        security:
          authorizationEnabled: true
          defaultRootPassword: "${MILVUS_PASSWORD:?set MILVUS_PASSWORD}"

volumes:
  milvus:
  indexer:
