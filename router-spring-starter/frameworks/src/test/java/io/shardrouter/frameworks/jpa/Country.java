package io.shardrouter.frameworks.jpa;

import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;

/** Broadcast. */
@Entity
@Table(name = "countries")
class Country {
    @Id
    @Column(columnDefinition = "CHAR(2)")
    String code;

    String name;

    String getName() {
        return name;
    }
}
