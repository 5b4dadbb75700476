package io.shardrouter.frameworks.jpa;

import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.EnumType;
import jakarta.persistence.Enumerated;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import jakarta.persistence.Lob;
import jakarta.persistence.Table;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.util.UUID;

/** Sharded by a UUID. Hibernate can batch its inserts, which it cannot with identity ids. */
@Entity
@Table(name = "events")
class Event {
    enum Kind {
        BOUGHT,
        VIEWED
    }

    @Id
    @GeneratedValue
    UUID id;

    @Enumerated(EnumType.STRING)
    Kind kind;

    boolean seen;
    Instant instant;
    LocalDate day;
    BigDecimal amount;

    @Lob
    @Column(length = Integer.MAX_VALUE)
    String story;

    @Lob
    @Column(length = Integer.MAX_VALUE)
    byte[] picture;
}
