package com.example.shop;

import java.util.List;
import org.springframework.data.jpa.repository.JpaRepository;

interface Purchases extends JpaRepository<Purchase, Long> {
    /** Names the shard key, so one shard answers. */
    List<Purchase> findByCustomerOrderById(Customer customer);

    /** Every shard gives its first three, and the router merges them. */
    List<Purchase> findTop3ByOrderByPriceDesc();
}
