<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.itapi</groupId>
    <artifactId>itapi-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>examples</artifactId>
  <description>Small whole programs</description>

  <properties>
    <test.compilers>1</test.compilers>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.itapi</groupId>
      <artifactId>it-api</artifactId>
    </dependency>
    <dependency>
      <groupId>org.itapi</groupId>
      <artifactId>provider-kit</artifactId>
    </dependency>
    <dependency>
      <groupId>org.itapi</groupId>
      <artifactId>itapi-sockets</artifactId>
    </dependency>
    <dependency>
      <groupId>org.itapi</groupId>
      <artifactId>conformance</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <!-- The sample provider is declared only for its test, so that this module's jar adds no adapter. -->
    <testResources>
      <testResource>
        <directory>src/main/provider</directory>
      </testResource>
    </testResources>
  </build>
</project>
