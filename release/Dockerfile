# Build it in the unpacked release archive. docs/operations.md says how to run it.
FROM eclipse-temurin:17-jre

RUN useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin shard-router
COPY shard-router /opt/shard-router/
COPY lib/shard-router.jar /opt/shard-router/lib/

# A number, so that an orchestrator can tell that it is not root.
USER 10001
# Commands read shard-router.yml from the working folder, so mount the settings here.
WORKDIR /etc/shard-router

# The example settings read the two addresses. Half of the memory is left to network buffers and the JVM itself.
ENV PATH=/opt/shard-router:$PATH \
    PROXY_LISTEN=0.0.0.0:3307 \
    PROXY_HTTP=0.0.0.0:8307 \
    SHARD_ROUTER_JAVA_OPTS=-XX:MaxRAMPercentage=50
EXPOSE 3307 8307

# No shell stays in between, and the launcher replaces itself with Java, so SIGTERM reaches the proxy.
ENTRYPOINT ["shard-router"]
CMD ["serve"]
