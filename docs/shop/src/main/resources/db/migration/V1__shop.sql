CREATE TABLE customers (
  id      BIGINT AUTO_INCREMENT PRIMARY KEY,
  name    VARCHAR(80) NOT NULL,
  credit  DECIMAL(10, 2) NOT NULL CHECK (credit >= 0),
  version BIGINT NOT NULL
);

-- The foreign key leads from shard key to shard key, so an order lies on its customer's shard.
CREATE TABLE orders (
  id          BIGINT AUTO_INCREMENT PRIMARY KEY,
  customer_id BIGINT NOT NULL,
  item        VARCHAR(80) NOT NULL,
  price       DECIMAL(10, 2) NOT NULL,
  FOREIGN KEY (customer_id) REFERENCES customers (id)
);
