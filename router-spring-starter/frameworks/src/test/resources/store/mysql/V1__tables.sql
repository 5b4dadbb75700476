CREATE TABLE countries (code CHAR(2) PRIMARY KEY, name VARCHAR(40) NOT NULL);

CREATE TABLE products (id BIGINT PRIMARY KEY, name VARCHAR(40) NOT NULL);
CREATE TABLE products_seq (next_val BIGINT);

CREATE TABLE customers (
  id           BIGINT AUTO_INCREMENT PRIMARY KEY,
  name         VARCHAR(40) NOT NULL,
  country_code CHAR(2) NOT NULL,
  version      BIGINT NOT NULL,
  FOREIGN KEY (country_code) REFERENCES countries (code)
);

CREATE TABLE customer_tags (
  customer_id BIGINT NOT NULL,
  tag         VARCHAR(20) NOT NULL,
  PRIMARY KEY (customer_id, tag),
  FOREIGN KEY (customer_id) REFERENCES customers (id)
);

CREATE TABLE orders (
  id          BIGINT AUTO_INCREMENT PRIMARY KEY,
  customer_id BIGINT NOT NULL,
  product_id  BIGINT,
  total       INT NOT NULL,
  version     BIGINT NOT NULL
);

CREATE TABLE events (
  id      BINARY(16) PRIMARY KEY,
  kind    ENUM('BOUGHT', 'VIEWED') NOT NULL,
  seen    BIT NOT NULL,
  instant DATETIME(6) NOT NULL,
  day     DATE NOT NULL,
  amount  DECIMAL(38, 2) NOT NULL,
  story   LONGTEXT NOT NULL,
  picture LONGBLOB NOT NULL
);

CREATE TABLE payments (id BIGINT AUTO_INCREMENT PRIMARY KEY, amount INT NOT NULL);
CREATE TABLE card_payments (
  id    BIGINT PRIMARY KEY,
  brand VARCHAR(20) NOT NULL,
  FOREIGN KEY (id) REFERENCES payments (id)
);

CREATE TABLE accounts (id INT PRIMARY KEY, balance INT NOT NULL CHECK (balance >= 0));
CREATE TABLE notes (
  id         BIGINT AUTO_INCREMENT PRIMARY KEY,
  account_id INT NOT NULL,
  body       VARCHAR(40) NOT NULL,
  stars      TINYINT(1) NOT NULL DEFAULT 3,
  FOREIGN KEY (account_id) REFERENCES accounts (id)
);
