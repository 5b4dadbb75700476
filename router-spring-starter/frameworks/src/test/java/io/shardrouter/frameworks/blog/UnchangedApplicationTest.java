package io.shardrouter.frameworks.blog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import java.util.ArrayList;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Sort;
import org.springframework.jdbc.core.JdbcTemplate;

/** An application that knows nothing of shards, with Flyway, unique keys and foreign keys. Only its settings differ. */
class UnchangedApplicationTest {
    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration
    static class Blog {}

    @Test
    void onPlainMysql() {
        try (TestDatabase database = TestDatabase.create();
                ConfigurableApplicationContext blog = start(
                        "--spring.datasource.url=jdbc:mysql://root@" + TestServers.oracle() + "/" + database.name())) {
            use(blog.getBean(Authors.class), blog.getBean(Articles.class));
        }
    }

    @Test
    void withEveryTableSharded() {
        try (TestDatabase database = TestDatabase.create("unlisted-tables: sharded");
                ConfigurableApplicationContext blog =
                        start("--spring.config.import=" + database.configFile().toUri())) {
            use(blog.getBean(Authors.class), blog.getBean(Articles.class));

            for (String table : List.of("author", "article", "article_reviewers", "flyway_schema_history")) {
                assertThat(blog.getBean(JdbcTemplate.class).queryForList("EXPLAIN SELECT * FROM " + table))
                        .anyMatch(step -> "s1,s2,s3,s4".equals(step.get("shards")));
            }
        }
    }

    private static ConfigurableApplicationContext start(String database) {
        return SpringApplication.run(
                Blog.class,
                database,
                "--spring.config.name=blog",
                "--spring.flyway.locations=classpath:blog",
                "--spring.jpa.hibernate.ddl-auto=validate",
                "--spring.main.banner-mode=off",
                "--logging.level.root=error");
    }

    private static void use(Authors authors, Articles articles) {
        Author editor = authors.findByEmail("editor@example.test").orElseThrow();
        Author reviewer = authors.save(author("reviewer@example.test"));
        List<Article> parts = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            Article part = article(authors.save(author(i + "@example.test")), "Part " + i);
            part.follows = i == 0 ? null : parts.get(i - 1);
            part.reviewers.add(reviewer);
            parts.add(articles.save(part));
        }
        Page<Article> page = articles.findByReviewersEmail(reviewer.email, PageRequest.of(1, 3, Sort.by("title")));
        assertThat(page.getTotalElements()).isEqualTo(8);
        assertThat(page).extracting(part -> part.author.email.charAt(0)).containsExactly('3', '4', '5');

        for (Article part : parts) {
            violates("one_email", () -> authors.save(author(part.author.email)));
            violates("one_title", () -> articles.save(article(part.author, part.title)));
            violates("written_by", () -> authors.deleteById(part.author.id));
        }
        Author gone = authors.save(author("gone@example.test"));
        authors.delete(gone);
        violates("written_by", () -> articles.save(article(gone, "Too late")));
        editor.email = "REVIEWER@example.test";
        violates("one_email", () -> authors.save(editor));
        editor.email = gone.email;
        authors.save(editor);
        assertThat(authors.findByEmail(gone.email).orElseThrow().id).isEqualTo(editor.id);

        articles.deleteById(parts.get(3).id);
        assertThat(articles.findById(parts.get(4).id).orElseThrow().follows).isNull();
        assertThat(articles.countByReviewersIsNotEmpty()).isEqualTo(7);
        authors.delete(reviewer);
        assertThat(articles.countByReviewersIsNotEmpty()).isZero();
        assertThat(articles.count()).isEqualTo(8);
        assertThat(authors.count()).isEqualTo(9);
    }

    private static void violates(String key, ThrowingCallable write) {
        assertThatThrownBy(write)
                .isInstanceOf(DataIntegrityViolationException.class)
                .hasMessageContaining(key);
    }

    private static Author author(String email) {
        Author author = new Author();
        author.email = email;
        return author;
    }

    private static Article article(Author author, String title) {
        Article article = new Article();
        article.author = author;
        article.title = title;
        return article;
    }
}
