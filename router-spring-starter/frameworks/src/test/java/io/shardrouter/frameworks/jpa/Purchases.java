package io.shardrouter.frameworks.jpa;

import jakarta.persistence.LockModeType;
import jakarta.persistence.QueryHint;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.Pageable;
import org.springframework.data.jpa.repository.EntityGraph;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.Lock;
import org.springframework.data.jpa.repository.Modifying;
import org.springframework.data.jpa.repository.Query;
import org.springframework.data.jpa.repository.QueryHints;

interface Purchases extends JpaRepository<Purchase, Long> {
    @EntityGraph(attributePaths = {"customer", "product"})
    Page<Purchase> findByCustomerCountryCode(String code, Pageable page);

    @Lock(LockModeType.PESSIMISTIC_WRITE)
    Optional<Purchase> findLockedById(long id);

    @Lock(LockModeType.PESSIMISTIC_WRITE)
    @QueryHints(@QueryHint(name = "jakarta.persistence.lock.timeout", value = "0"))
    Optional<Purchase> findWithoutWaitingById(long id);

    @Lock(LockModeType.PESSIMISTIC_WRITE)
    @QueryHints(@QueryHint(name = "jakarta.persistence.lock.timeout", value = "-2"))
    List<Purchase> findUnlockedByIdIn(List<Long> ids);

    @Query("select p.customer.country.name, count(p), avg(p.total) from Purchase p group by 1 order by 1")
    List<Object[]> byCountry();

    @Modifying
    @Query("update Purchase p set p.total = 0 where p.customer.country.code = :code")
    int waiveIn(String code);

    @QueryHints(@QueryHint(name = "org.hibernate.fetchSize", value = "" + Integer.MIN_VALUE))
    Stream<Purchase> streamByOrderByTotal();
}
