# The servers and the database's name come from the test.
spring:
  main.banner-mode: "off"
  flyway.locations: classpath:store/{vendor}
  jpa:
    hibernate.ddl-auto: validate
    properties.hibernate:
      jdbc.batch_size: 25
      order_inserts: true
      order_updates: true
      generate_statistics: true
mybatis.configuration.map-underscore-to-camel-case: true
logging.level.root: error

shard-router:
  tables:
    countries: {type: broadcast}
    customers: {shard-key: id}
    customer_tags: {shard-key: customer_id}
    orders: {shard-key: customer_id}
    events: {shard-key: id}
    payments: {shard-key: id}
    card_payments: {shard-key: id}
    accounts: {shard-key: id}
    notes: {shard-key: account_id}
  writes: {lock-wait: 2s}
  pool:
    hikari: {register-mbeans: true, max-lifetime: 600000}
    driver: {rewrite-batched-statements: true, tinyInt1isBit: "${STORE_BITS:false}"}
