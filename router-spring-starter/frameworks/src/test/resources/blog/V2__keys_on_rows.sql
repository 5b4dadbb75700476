ALTER TABLE article ADD CONSTRAINT one_title UNIQUE (author_id, title);
ALTER TABLE article ADD COLUMN follows_id BIGINT;
ALTER TABLE article ADD FOREIGN KEY (follows_id) REFERENCES article (id) ON DELETE SET NULL;
