package com.example.shop;

import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.Table;
import java.math.BigDecimal;

@Entity
@Table(name = "orders")
class Purchase {
    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    private Long id;

    @ManyToOne(fetch = FetchType.LAZY, optional = false)
    private Customer customer;

    private String item;
    private BigDecimal price;

    protected Purchase() {}

    Purchase(Customer customer, String item, BigDecimal price) {
        this.customer = customer;
        this.item = item;
        this.price = price;
    }

    @Override
    public String toString() {
        return item + " for " + price;
    }
}
