package io.shardrouter.frameworks.jpa;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardrouter.frameworks.RunsIn;
import io.shardrouter.frameworks.Transactions;
import jakarta.persistence.EntityManager;
import jakarta.persistence.LockModeType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.hibernate.Hibernate;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.dao.OptimisticLockingFailureException;
import org.springframework.dao.PessimisticLockingFailureException;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Sort;

/** Twelve customers with two purchases each. The purchases' totals are 0 to 23, in order. */
@RunsIn(JpaApplication.class)
class RepositoriesTest {
    private static final int CUSTOMERS = 12;

    private final List<Customer> saved = new ArrayList<>();

    @Autowired
    Customers customers;

    @Autowired
    Purchases purchases;

    @Autowired
    EntityManager entities;

    @Autowired
    Transactions in;

    @BeforeEach
    void fill() {
        in.required(() -> {
            purchases.deleteAllInBatch();
            customers.deleteAllInBatch();
            Product tea = new Product();
            tea.name = "tea";
            entities.persist(tea);
            for (int i = 0; i < CUSTOMERS; i++) {
                Customer customer = new Customer();
                customer.name = "c" + (char) ('a' + i);
                customer.country = entities.getReference(Country.class, i % 2 == 0 ? "KE" : "PT");
                customer.tags.add("new");
                for (int total = 2 * i; total < 2 * i + 2; total++) {
                    Purchase purchase = new Purchase();
                    purchase.customer = customer;
                    purchase.product = tea;
                    purchase.total = total;
                    customer.purchases.add(purchase);
                }
                saved.add(customers.save(customer));
            }
        });
    }

    @Test
    void identityIdsFindTheirRowsWithoutTheShardKey() {
        for (int total = 0; total < 2 * CUSTOMERS; total++) {
            assertThat(purchases.findById(idOf(total)).orElseThrow().total).isEqualTo(total);
        }
        assertThat(purchases.existsById(-1L)).isFalse();
        assertThat(purchases.findAllById(List.of(idOf(1), idOf(9), idOf(20))))
                .extracting(purchase -> purchase.total)
                .containsExactlyInAnyOrder(1, 9, 20);
    }

    @Test
    void lazyAssociationsLoad() {
        in.readOnly(() -> {
            Purchase purchase = purchases.findById(idOf(7)).orElseThrow();
            assertThat(Hibernate.isInitialized(purchase.customer)).isFalse();
            assertThat(purchase.customer.getName()).isEqualTo("cd");

            Customer customer = customers.findById(saved.get(4).id).orElseThrow();
            assertThat(Hibernate.isInitialized(customer.purchases)).isFalse();
            assertThat(totals(customer.purchases)).containsExactlyInAnyOrder(8, 9);
            assertThat(customer.tags).containsExactly("new");
            assertThat(customer.country.getName()).isEqualTo("Kenya");
        });
    }

    @Test
    void fetchJoinsLoadAtOnce() {
        List<Customer> all = customers.findWithEverything();
        assertThat(all).extracting(Customer::getName).hasSize(CUSTOMERS).isSorted();
        assertThat(totals(all.get(11).purchases)).containsExactlyInAnyOrder(22, 23);
        assertThat(all.get(11).country.getName()).isEqualTo("Portugal");
    }

    @Test
    void pagesAreCountedAndCutAcrossShards() {
        Page<Purchase> plain =
                purchases.findAll(PageRequest.of(2, 5, Sort.by("total").descending()));
        assertThat(totals(plain.getContent())).containsExactly(13, 12, 11, 10, 9);
        assertThat(plain.getTotalElements()).isEqualTo(2 * CUSTOMERS);

        Page<Purchase> withHome = purchases.findByCustomerCountryCode("PT", PageRequest.of(1, 3, Sort.by("total")));
        assertThat(totals(withHome.getContent())).containsExactly(7, 10, 11);
        assertThat(withHome.getTotalElements()).isEqualTo(CUSTOMERS);
        assertThat(withHome).allMatch(purchase -> purchase.product.name.equals("tea"));

        assertThat(customers.findWithPurchases(PageRequest.of(1, 2, Sort.by("name"))))
                .flatExtracting(customer -> totals(customer.purchases))
                .containsExactlyInAnyOrder(4, 5, 6, 7);
    }

    @Test
    void aggregatesStreamsAndBulkUpdatesSpanShards() {
        assertThat(purchases.byCountry())
                .containsExactly(new Object[] {"Kenya", 12L, 10.5}, new Object[] {"Portugal", 12L, 12.5});
        in.readOnly(() -> {
            try (Stream<Purchase> all = purchases.streamByOrderByTotal()) {
                assertThat(all.limit(5).map(purchase -> purchase.customer.getName()))
                        .containsExactly("ca", "ca", "cb", "cb", "cc");
            }
        });
        in.required(() -> assertThat(purchases.waiveIn("PT")).isEqualTo(CUSTOMERS));
        assertThat(purchases.byCountry().get(1)).containsExactly("Portugal", 12L, 0.0);
    }

    @Test
    void batchedUpdatesAndDeletesCountEachRow() {
        in.required(() -> purchases.findAll().forEach(purchase -> purchase.total += 100));
        assertThat(purchases.findAll())
                .hasSize(2 * CUSTOMERS)
                .allMatch(purchase -> purchase.version == 1 && purchase.total >= 100);
        customers.deleteAll();
        assertThat(purchases.count()).isZero();
    }

    @Test
    void aStaleVersionFailsTheWholeBatch() {
        assertThatThrownBy(() -> in.required(() -> {
                    purchases.findAll().forEach(purchase -> purchase.total += 100);
                    in.requiresNew(() -> purchases.findById(idOf(15)).orElseThrow().total = 50);
                }))
                .isInstanceOf(OptimisticLockingFailureException.class);
        assertThat(totals(purchases.findAll())).contains(50).allMatch(total -> total < 100);
    }

    @Test
    void aNewParentMovesTheRowToItsShard() {
        Customer heir = saved.get(0);
        in.required(
                () -> purchases.findAll().forEach(purchase -> purchase.customer = customers.getReferenceById(heir.id)));
        assertThat(customers.findWithEverything().get(0).purchases).hasSize(2 * CUSTOMERS);
        assertThat(purchases.count()).isEqualTo(2 * CUSTOMERS);
    }

    @Test
    void pessimisticLocksHoldUntilTheTransactionEnds() {
        in.required(() -> {
            assertThat(purchases.findLockedById(idOf(3))).isPresent();
            assertThatThrownBy(() -> in.requiresNew(() -> purchases.findWithoutWaitingById(idOf(3))))
                    .isInstanceOf(PessimisticLockingFailureException.class);
            in.requiresNew(() -> assertThat(totals(purchases.findUnlockedByIdIn(List.of(idOf(3), idOf(20)))))
                    .containsExactly(20));
            assertThat(customers.findLockedByNameStartingWith("c")).hasSize(CUSTOMERS);
        });
        in.required(() -> assertThat(purchases.findWithoutWaitingById(idOf(3))).isPresent());
    }

    @Test
    void aLockWithATimeoutIsTaken() {
        in.required(() -> assertThat(entities.find(
                                Purchase.class,
                                idOf(5),
                                LockModeType.PESSIMISTIC_WRITE,
                                Map.of("jakarta.persistence.lock.timeout", 3000))
                        .total)
                .isEqualTo(5));
    }

    @Test
    void aBrokenConstraintIsTranslated() {
        assertThatThrownBy(() -> customers.deleteAllInBatch()).isInstanceOf(DataIntegrityViolationException.class);
        assertThat(customers.count()).isEqualTo(CUSTOMERS);
    }

    private long idOf(int total) {
        return saved.get(total / 2).purchases.get(total % 2).id;
    }

    private static List<Integer> totals(List<Purchase> found) {
        return found.stream().map(purchase -> purchase.total).toList();
    }
}
