<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.itapi</groupId>
    <artifactId>itapi-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>providers-roce</artifactId>
  <description>The roce adapter: InfiniBand's transport over UDP</description>

  <dependencies>
    <dependency>
      <groupId>org.itapi</groupId>
      <artifactId>provider-kit</artifactId>
    </dependency>
    <dependency>
      <groupId>org.itapi</groupId>
      <artifactId>cm-state-machines</artifactId>
    </dependency>
    <dependency>
      <groupId>org.itapi</groupId>
      <artifactId>it-api</artifactId>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.code-intelligence</groupId>
      <artifactId>jazzer-junit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.mockito</groupId>
      <artifactId>mockito-core</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
