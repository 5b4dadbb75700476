package io.shardrouter.proxy.cli;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.proxy.frontend.ProxyServer;
import io.shardrouter.session.Router;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Consumer;
import org.springframework.boot.Banner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The proxy as a Spring Boot application. It scans and auto-configures nothing, so that it starts quickly. */
@Configuration(proxyBeanMethods = false)
class ProxyApplication {

    /** Serves until the process is told to stop, and then lets open transactions end. */
    static void serve(Settings settings, Consumer<Server> onListening, Runnable onStopping) {
        SpringApplication application = new SpringApplication(ProxyApplication.class);
        application.setWebApplicationType(WebApplicationType.NONE);
        application.setBannerMode(Banner.Mode.OFF);
        application.setLogStartupInfo(false);
        application.setRegisterShutdownHook(false);
        // Boot's own listeners would replace the logging, and read any application.yml in the working folder.
        application.setListeners(List.of());
        application.addInitializers(context -> context.getBeanFactory().registerSingleton("settings", settings));
        try (ConfigurableApplicationContext context = application.run()) {
            int port = context.getBean(ProxyServer.class).port();
            onListening.accept(new Server(settings.proxy().listen().host(), port, null));
            Termination.await();
            onStopping.run();
        }
    }

    /** Records nothing until a registry that publishes is added to it. */
    @Bean
    CompositeMeterRegistry metrics() {
        return new CompositeMeterRegistry();
    }

    @Bean
    Router router(Settings settings, MeterRegistry metrics) throws SQLException {
        return Router.open(settings, metrics);
    }

    @Bean
    ProxyServer proxyServer(Router router) {
        return ProxyServer.start(router);
    }
}
