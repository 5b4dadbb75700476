package io.shardrouter.proxy.cli;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.encoder.PatternLayoutEncoder;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.spi.ContextAwareBase;
import io.shardrouter.topology.Topology;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Logs warnings and errors to standard error, which leaves standard output to results. {@code SHARD_ROUTER_LOG} names
 * another level. Logback finds this class as a service, which is quicker than reading XML.
 */
public final class Logging extends ContextAwareBase implements Configurator {
    private static final Level LEVEL = Level.toLevel(System.getenv("SHARD_ROUTER_LOG"), Level.WARN);

    static boolean isVerbose() {
        return !LEVEL.isGreaterOrEqual(Level.INFO);
    }

    /** For a command that changes servers' roles itself, where a router's warnings about them would mislead. */
    static void muteTopology() {
        if (!isVerbose()
                && LoggerFactory.getLogger(Topology.class.getPackageName())
                        instanceof ch.qos.logback.classic.Logger logger) {
            logger.setLevel(Level.ERROR);
        }
    }

    @Override
    public ExecutionStatus configure(LoggerContext loggers) {
        if (System.getProperty("logback.configurationFile") != null) {
            return ExecutionStatus.INVOKE_NEXT_IF_ANY;
        }
        PatternLayoutEncoder encoder = new PatternLayoutEncoder();
        encoder.setContext(loggers);
        encoder.setPattern("%d{yyyy-MM-dd'T'HH:mm:ss.SSSXXX} %-5level %logger{0}: %msg%n");
        encoder.start();
        ConsoleAppender<ILoggingEvent> console = new ConsoleAppender<>();
        console.setContext(loggers);
        console.setTarget("System.err");
        console.setEncoder(encoder);
        console.start();
        loggers.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(console);
        loggers.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(LEVEL);
        if (LEVEL.equals(Level.WARN)) {
            // Jobs that nobody asked for should leave a trace.
            loggers.getLogger("io.shardrouter.operate").setLevel(Level.INFO);
        }
        if (!isVerbose()) {
            // These would log, with a stack trace, the failures that they also throw and that are reported once.
            loggers.getLogger("org.springframework").setLevel(Level.OFF);
            loggers.getLogger("com.zaxxer.hikari").setLevel(Level.OFF);
        }
        return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
    }
}
