shard-router:
  database: shop
  username: root
  password: ${MYSQL_PASSWORD:}
  replica-sets:
    one: {servers: [{address: "127.0.0.1:3411"}]}
    two: {servers: [{address: "127.0.0.1:3413"}]}
  tables:
    customers: {shard-key: id}
    orders: {shard-key: customer_id}

spring:
  jpa.hibernate.ddl-auto: validate
  main.banner-mode: "off"
logging.level.root: error
