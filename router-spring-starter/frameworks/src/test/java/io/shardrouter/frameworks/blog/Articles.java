package io.shardrouter.frameworks.blog;

import org.springframework.data.domain.Page;
import org.springframework.data.domain.Pageable;
import org.springframework.data.jpa.repository.JpaRepository;

interface Articles extends JpaRepository<Article, Long> {
    Page<Article> findByReviewersEmail(String email, Pageable page);

    long countByReviewersIsNotEmpty();
}
