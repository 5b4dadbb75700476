package com.example.shop;

import java.math.BigDecimal;
import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.dao.DataAccessException;

/** Opens the shop for a few sales, prints the books, and ends. */
@SpringBootApplication
public class ShopApplication {
    public static void main(String[] args) {
        SpringApplication.run(ShopApplication.class, args).close();
    }

    @Bean
    ApplicationRunner trade(Customers customers, Purchases purchases, Till till) {
        return arguments -> {
            purchases.deleteAllInBatch();
            customers.deleteAllInBatch();
            Customer ada = customers.save(new Customer("Ada", new BigDecimal("100.00")));
            Customer ben = customers.save(new Customer("Ben", new BigDecimal("100.00")));

            till.sell(ada.id(), "kettle", new BigDecimal("35.00"));
            till.sell(ada.id(), "tea", new BigDecimal("4.50"));
            till.sell(ben.id(), "lamp", new BigDecimal("60.00"));
            till.sell(ben.id(), "bulb", new BigDecimal("3.00"));
            till.transfer(ada.id(), ben.id(), new BigDecimal("10.00"));
            try {
                till.transfer(ada.id(), ben.id(), new BigDecimal("500.00"));
            } catch (DataAccessException overdrawn) {
                System.out.println("Ada cannot give 500.00, so Ben does not get it");
            }

            System.out.println("Ada bought " + purchases.findByCustomerOrderById(ada));
            System.out.println("The dearest were " + purchases.findTop3ByOrderByPriceDesc());
            System.out.println(customers.findById(ada.id()).orElseThrow());
            System.out.println(customers.findById(ben.id()).orElseThrow());
        };
    }
}
