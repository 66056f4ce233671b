<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.itapi</groupId>
    <artifactId>itapi-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../..</relativePath>
  </parent>
  <artifactId>itapi-netty</artifactId>
  <description>Netty channels over RDMA</description>

  <properties>
    <test.compilers>1</test.compilers>
    <!-- Only the classes that ask for it run beside others: those of Netty's suite that mostly sleep. -->
    <test.jvm.flags>
      -Djunit.jupiter.execution.parallel.enabled=true
      -Djunit.jupiter.execution.parallel.config.strategy=fixed
      -Djunit.jupiter.execution.parallel.config.fixed.parallelism=3
    </test.jvm.flags>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.itapi</groupId>
      <artifactId>itapi-sockets</artifactId>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport</artifactId>
      <version>${netty.version}</version>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-testsuite</artifactId>
      <version>${netty.version}</version>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>io.netty</groupId>
          <artifactId>netty-transport-udt</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <!-- Some of the suite's TLS tests need OpenSSL. -->
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-tcnative-boringssl-static</artifactId>
      <version>2.0.85.Final</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.itapi</groupId>
      <artifactId>it-api</artifactId>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.itapi</groupId>
      <artifactId>providers-software</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.itapi</groupId>
      <artifactId>providers-iwarp</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
