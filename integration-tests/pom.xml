<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.itapi</groupId>
    <artifactId>itapi-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>integration-tests</artifactId>
  <description>The kit on each provider, wrong providers, faults and the lab</description>

  <dependencies>
    <dependency>
      <groupId>org.itapi</groupId>
      <artifactId>it-api</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.itapi</groupId>
      <artifactId>provider-kit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.itapi</groupId>
      <artifactId>conformance</artifactId>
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
    <dependency>
      <groupId>org.itapi</groupId>
      <artifactId>providers-ib</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.itapi</groupId>
      <artifactId>examples</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.itapi</groupId>
      <artifactId>tools</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
