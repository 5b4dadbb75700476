<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.shardrouter</groupId>
    <artifactId>shard-router</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>router-spring-starter</artifactId>
  <description>Makes shard-router the DataSource of a Spring Boot application.</description>

  <properties>
    <spring-boot-3.version>3.5.16</spring-boot-3.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.shardrouter</groupId>
      <artifactId>router-core</artifactId>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-jdbc</artifactId>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-health</artifactId>
      <optional>true</optional>
    </dependency>
    <!-- Only to compile against where Spring Boot 3 has its health types. -->
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-actuator</artifactId>
      <version>${spring-boot-3.version}</version>
      <scope>provided</scope>
    </dependency>
    <!-- The health classes carry these annotations, and the compiler warns without them. -->
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-annotations</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.shardrouter</groupId>
      <artifactId>router-core</artifactId>
      <type>test-jar</type>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-test</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <executions>
          <execution>
            <id>default-test</id>
            <configuration>
              <classpathDependencyExcludes>org.springframework.boot:spring-boot-actuator</classpathDependencyExcludes>
              <systemPropertyVariables>
                <boot.version>${spring-boot.version}</boot.version>
              </systemPropertyVariables>
            </configuration>
          </execution>
          <!-- The same classes again, with the Spring, the pool and the metrics of Spring Boot 3. -->
          <execution>
            <id>spring-boot-3</id>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <reportNameSuffix>spring-boot-3</reportNameSuffix>
              <classpathDependencyExcludes>
                <exclude>org.springframework:*</exclude>
                <exclude>org.springframework.boot:*</exclude>
                <exclude>ch.qos.logback:*</exclude>
                <exclude>commons-logging:*</exclude>
                <exclude>com.zaxxer:*</exclude>
                <exclude>io.micrometer:*</exclude>
              </classpathDependencyExcludes>
              <additionalClasspathDependencies>
                <dependency>
                  <groupId>org.springframework.boot</groupId>
                  <artifactId>spring-boot-starter-jdbc</artifactId>
                  <version>${spring-boot-3.version}</version>
                </dependency>
                <dependency>
                  <groupId>org.springframework.boot</groupId>
                  <artifactId>spring-boot-starter-actuator</artifactId>
                  <version>${spring-boot-3.version}</version>
                </dependency>
                <dependency>
                  <groupId>org.springframework.boot</groupId>
                  <artifactId>spring-boot-test</artifactId>
                  <version>${spring-boot-3.version}</version>
                </dependency>
              </additionalClasspathDependencies>
              <systemPropertyVariables>
                <boot.version>${spring-boot-3.version}</boot.version>
              </systemPropertyVariables>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
