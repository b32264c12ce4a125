# Put the bot's keys in .env, then: docker compose up -d --build
name: natter

x-natter: &natter
  build: .
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    REDIS_URL: redis://redis:6379
  volumes:
    - data:/data
  depends_on:
    redis:
      condition: service_healthy
  healthcheck:
    test: [CMD, natter, health]
    interval: 10s
    timeout: 5s
    start_period: 20s

services:
  redis:
    image: redis:7-alpine
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    restart: unless-stopped
    volumes:
      - redis:/data
    healthcheck:
      # Without -e, redis-cli succeeds on an answer such as LOADING.
      test: [CMD, redis-cli, -e, ping]
      interval: 5s
      timeout: 3s
      start_period: 60s

  channels:
    <<: *natter
    command: [start, --role, channels]

  worker:
    <<: *natter
    command: [start, --role, worker, --grace, "50"]
    stop_grace_period: 60s
    deploy:
      replicas: 2

volumes:
  data:
  redis:
