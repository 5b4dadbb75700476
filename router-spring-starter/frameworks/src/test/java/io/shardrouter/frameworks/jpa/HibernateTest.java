package io.shardrouter.frameworks.jpa;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardrouter.frameworks.RunsIn;
import io.shardrouter.frameworks.Transactions;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.hibernate.SessionFactory;
import org.hibernate.stat.Statistics;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.jdbc.core.JdbcTemplate;

@RunsIn(JpaApplication.class)
class HibernateTest {
    @Autowired
    EntityManager entities;

    @Autowired
    EntityManagerFactory factory;

    @Autowired
    JdbcTemplate jdbc;

    @Autowired
    Transactions in;

    @Test
    void batchedInsertsKeepEveryType() {
        Random random = new Random(1);
        List<Event> events = Stream.generate(() -> event(random)).limit(50).toList();
        Statistics statistics = factory.unwrap(SessionFactory.class).getStatistics();
        statistics.clear();
        in.required(() -> events.forEach(entities::persist));
        assertThat(statistics.getPrepareStatementCount()).isLessThanOrEqualTo(2);

        for (Event event : events) {
            assertThat(entities.find(Event.class, event.id))
                    .usingRecursiveComparison()
                    .isEqualTo(event);
        }
    }

    @Test
    void validationSeesAColumnGoAndReturn() {
        jdbc.execute("ALTER TABLE events RENAME COLUMN day TO date");
        try {
            assertThatThrownBy(this::validate).hasStackTraceContaining("missing column [day]");
        } finally {
            jdbc.execute("ALTER TABLE events RENAME COLUMN date TO day");
        }
        validate();
    }

    @Test
    void anEntityInTwoTablesChangesInBulk() {
        in.required(() -> {
            for (int amount = 1; amount <= 12; amount++) {
                CardPayment payment = new CardPayment();
                payment.amount = amount;
                payment.brand = "old";
                entities.persist(payment);
            }
        });
        in.required(() -> {
            assertThat(change("update CardPayment set brand = 'new', amount = amount * 10 where amount > 4"))
                    .isEqualTo(8);
            assertThat(change("delete from Payment where amount < 4 or amount > 60"))
                    .isEqualTo(9);
        });
        assertThat(entities.createQuery("from CardPayment order by amount", CardPayment.class)
                        .getResultList())
                .extracting(payment -> payment.brand + payment.amount)
                .containsExactly("old4", "new50", "new60");
    }

    private int change(String hql) {
        return entities.createQuery(hql).executeUpdate();
    }

    private void validate() {
        factory.unwrap(SessionFactory.class).getSchemaManager().validateMappedObjects();
    }

    private static Event event(Random random) {
        Event event = new Event();
        event.kind = random.nextBoolean() ? Event.Kind.BOUGHT : Event.Kind.VIEWED;
        event.seen = random.nextBoolean();
        event.instant = Instant.ofEpochSecond(random.nextInt(), random.nextInt(1_000_000) * 1000L);
        event.day = LocalDate.ofEpochDay(random.nextInt(50_000));
        event.amount = BigDecimal.valueOf(random.nextLong(), 2);
        event.story = "'é\\ 🍵?".repeat(random.nextInt(2000));
        event.picture = new byte[random.nextInt(20_000)];
        random.nextBytes(event.picture);
        return event;
    }
}
