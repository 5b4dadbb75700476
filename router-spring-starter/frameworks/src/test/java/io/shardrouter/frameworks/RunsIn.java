package io.shardrouter.frameworks;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.jupiter.api.extension.TestInstancePostProcessor;

/** Fills a test's {@code @Autowired} fields from an application on the {@link Store}, which a method may also ask for. */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith(RunsIn.Wiring.class)
public @interface RunsIn {
    Class<?> value();

    final class Wiring implements TestInstancePostProcessor, ParameterResolver {
        /** JUnit 5, which Spring Boot 3 brings, closes only this kind of value. */
        @SuppressWarnings("deprecation")
        private record Kept(Store store) implements ExtensionContext.Store.CloseableResource, AutoCloseable {
            @Override
            public void close() {
                store.close();
            }
        }

        @Override
        public void postProcessTestInstance(Object test, ExtensionContext context) {
            Class<?> application = test.getClass().getAnnotation(RunsIn.class).value();
            store(context).shared(application).getAutowireCapableBeanFactory().autowireBean(test);
        }

        @Override
        public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
            return parameter.getParameter().getType() == Store.class;
        }

        @Override
        public Store resolveParameter(ParameterContext parameter, ExtensionContext context) {
            return store(context);
        }

        @SuppressWarnings("deprecation")
        private static Store store(ExtensionContext context) {
            return context.getRoot()
                    .getStore(ExtensionContext.Namespace.GLOBAL)
                    .getOrComputeIfAbsent(Kept.class, key -> new Kept(new Store()), Kept.class)
                    .store();
        }
    }
}
