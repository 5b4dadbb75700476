package io.shardrouter.frameworks.jpa;

import jakarta.persistence.Entity;
import jakarta.persistence.Table;

@Entity
@Table(name = "card_payments")
class CardPayment extends Payment {
    String brand;
}
