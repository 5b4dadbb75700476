package io.shardrouter.frameworks.jpa;

import io.shardrouter.frameworks.Transactions;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** Spring Data JPA on a schema that Flyway makes and Hibernate validates. */
@Configuration(proxyBeanMethods = false)
@EnableAutoConfiguration
@Import(Transactions.class)
class JpaApplication {}
