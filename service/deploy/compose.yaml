# The service, PostgreSQL and a simulated wallet with accounts A, B and C, for
# trying the image. Production needs a synchronous standby and a real wallet.
#
#   GOOS=linux make build
#   cd service/deploy
#   export POSTGRES_PASSWORD=$(openssl rand -hex 16)   # keep it while the volume lives
#   docker-compose up --build --detach
#   docker-compose exec safeledger /safeledger keys create --scope shop
#   docker-compose down --volumes
#
# POSTGRES_IMAGE=safeledger-postgres:local uses the image of `make postgres-image`.

x-service: &service
  build: {context: ../.., dockerfile: service/deploy/Dockerfile, target: safeledger}
  image: safeledger:local
  read_only: true
  cap_drop: [ALL]
  environment:
    SAFELEDGER_DATABASE_URL: postgres://postgres:${POSTGRES_PASSWORD:?choose a password}@postgres/postgres?sslmode=disable
    SAFELEDGER_WALLET_URL: http://wallet:8090

services:
  postgres:
    image: ${POSTGRES_IMAGE:-postgres:17}
    user: postgres
    environment:
      PGDATA: /var/lib/postgresql/data/cluster
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    # Spelled out, so that it suits any image that has the server on PATH.
    entrypoint:
      - sh
      - -ec
      - |
        if [ ! -e "$$PGDATA/PG_VERSION" ]; then
          printf %s "$$PGPASSWORD" >/tmp/password
          initdb --pwfile=/tmp/password --auth=scram-sha-256 --encoding=UTF8 --locale=C
          echo 'host all all samenet scram-sha-256' >>"$$PGDATA/pg_hba.conf"
        fi
        exec postgres -h '*' -k ''
    stop_signal: SIGINT
    healthcheck: {test: [CMD, pg_isready, --host=127.0.0.1], interval: 1s, retries: 60}
    volumes: ["ledger:/var/lib/postgresql/data"]

  wallet:
    build: {context: ../.., dockerfile: service/deploy/Dockerfile, target: walletsim}
    image: walletsim:local

  migrate:
    <<: *service
    command: [migrate]
    depends_on:
      postgres: {condition: service_healthy}

  safeledger:
    <<: *service
    restart: unless-stopped
    ports: ["127.0.0.1:${TILL_PORT:-8080}:8080", "127.0.0.1:${OPS_PORT:-9090}:9090"]
    depends_on:
      migrate: {condition: service_completed_successfully}
      wallet: {condition: service_started}

volumes:
  ledger: {}
