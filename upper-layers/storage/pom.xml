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
  <artifactId>itapi-storage</artifactId>
  <description>A disk for SRP, iSER and NVMe over Fabrics initiators</description>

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
