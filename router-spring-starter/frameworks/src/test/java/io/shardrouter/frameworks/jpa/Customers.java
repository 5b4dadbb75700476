package io.shardrouter.frameworks.jpa;

import jakarta.persistence.LockModeType;
import java.util.List;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.Pageable;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.Lock;
import org.springframework.data.jpa.repository.Query;

interface Customers extends JpaRepository<Customer, Long> {
    @Query("select c from Customer c join fetch c.country left join fetch c.purchases order by c.name")
    List<Customer> findWithEverything();

    @Query("select c from Customer c left join fetch c.purchases")
    Page<Customer> findWithPurchases(Pageable page);

    @Lock(LockModeType.PESSIMISTIC_WRITE)
    List<Customer> findLockedByNameStartingWith(String start);
}
