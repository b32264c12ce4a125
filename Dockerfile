FROM node:22-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY channels channels
COPY scripts scripts
COPY src src
COPY web web
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:22-slim
COPY --from=build /app/package.json /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
RUN chmod +x /app/dist/src/cli/main.js \
  && ln -s /app/dist/src/cli/main.js /usr/local/bin/natter \
  && install -d -o node -g node /data

# The health file is in /tmp, and not on the volume, so that each container answers for itself.
ENV NODE_ENV=production NATTER_STATE_DIR=/data/state NATTER_HEALTH_FILE=/tmp/natter.health
USER node
WORKDIR /data
VOLUME /data
HEALTHCHECK --interval=10s --timeout=5s --start-period=20s CMD ["natter", "health"]
ENTRYPOINT ["natter"]
CMD ["start", "--role", "all"]
