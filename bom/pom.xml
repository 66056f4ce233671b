<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <groupId>org.itapi</groupId>
  <artifactId>itapi-bom</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>
  <description>The versions of the itapi libraries, for a project to import</description>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.itapi</groupId>
        <artifactId>cm-state-machines</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.itapi</groupId>
        <artifactId>it-api</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.itapi</groupId>
        <artifactId>provider-kit</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.itapi</groupId>
        <artifactId>providers-software</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.itapi</groupId>
        <artifactId>providers-iwarp</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.itapi</groupId>
        <artifactId>providers-ib</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.itapi</groupId>
        <artifactId>conformance</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.itapi</groupId>
        <artifactId>itapi-sockets</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>
