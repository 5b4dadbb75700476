package com.example.shop;

import java.math.BigDecimal;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
class Till {
    private final Customers customers;
    private final Purchases purchases;

    Till(Customers customers, Purchases purchases) {
        this.customers = customers;
        this.purchases = purchases;
    }

    /** All its rows lie on one shard, so this is a plain MySQL transaction. */
    @Transactional
    public void sell(long customerId, String item, BigDecimal price) {
        Customer customer = customers.findById(customerId).orElseThrow();
        customer.addCredit(price.negate());
        purchases.save(new Purchase(customer, item, price));
    }

    /** The two may lie on different servers. Both change, or neither. */
    @Transactional
    public void transfer(long fromId, long toId, BigDecimal amount) {
        customers.findById(toId).orElseThrow().addCredit(amount);
        customers.findById(fromId).orElseThrow().addCredit(amount.negate());
    }
}
