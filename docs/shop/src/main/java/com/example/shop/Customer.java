package com.example.shop;

import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import jakarta.persistence.Version;
import java.math.BigDecimal;

@Entity
@Table(name = "customers")
class Customer {
    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    private Long id;

    private String name;
    private BigDecimal credit;

    @Version
    private long version;

    protected Customer() {}

    Customer(String name, BigDecimal credit) {
        this.name = name;
        this.credit = credit;
    }

    Long id() {
        return id;
    }

    void addCredit(BigDecimal amount) {
        credit = credit.add(amount);
    }

    @Override
    public String toString() {
        return name + " has " + credit + " left";
    }
}
