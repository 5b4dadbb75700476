CREATE TABLE author (id BIGINT AUTO_INCREMENT PRIMARY KEY, email VARCHAR(80) NOT NULL, CONSTRAINT one_email UNIQUE (email));
CREATE TABLE article (
    id BIGINT AUTO_INCREMENT PRIMARY KEY,
    author_id BIGINT NOT NULL,
    title VARCHAR(80) NOT NULL,
    CONSTRAINT written_by FOREIGN KEY (author_id) REFERENCES author (id));
CREATE TABLE article_reviewers (
    article_id BIGINT NOT NULL,
    reviewers_id BIGINT NOT NULL,
    PRIMARY KEY (article_id, reviewers_id),
    FOREIGN KEY (article_id) REFERENCES article (id) ON DELETE CASCADE,
    FOREIGN KEY (reviewers_id) REFERENCES author (id) ON DELETE CASCADE);
INSERT INTO author (email) VALUES ('editor@example.test');
INSERT INTO article (author_id, title) VALUES (LAST_INSERT_ID(), 'Welcome');
