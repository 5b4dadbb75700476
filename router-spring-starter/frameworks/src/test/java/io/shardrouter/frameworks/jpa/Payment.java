package io.shardrouter.frameworks.jpa;

import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.Inheritance;
import jakarta.persistence.InheritanceType;
import jakarta.persistence.Table;

/** One entity in two tables, which Hibernate updates in bulk through a temporary table. */
@Entity
@Table(name = "payments")
@Inheritance(strategy = InheritanceType.JOINED)
class Payment {
    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    Long id;

    int amount;
}
