<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.shardrouter</groupId>
    <artifactId>framework-tests</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>framework-tests-boot-3</artifactId>

  <properties>
    <spring-boot.version>${spring-boot-3.version}</spring-boot.version>
    <mybatis-starter.version>3.0.5</mybatis-starter.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-test-autoconfigure</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.shardrouter</groupId>
      <artifactId>example-shop</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
      <exclusions>
        <!-- Spring Boot 3 has no such starter, and needs none. -->
        <exclusion>
          <groupId>org.springframework.boot</groupId>
          <artifactId>spring-boot-starter-flyway</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
