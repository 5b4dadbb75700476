package io.shardrouter.frameworks.jpa;

import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import jakarta.persistence.Table;

/** In home, with ids from the table that Hibernate uses in place of a sequence. */
@Entity
@Table(name = "products")
class Product {
    @Id
    @GeneratedValue
    Long id;

    String name;
}
