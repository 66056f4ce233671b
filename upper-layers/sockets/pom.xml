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
  <artifactId>itapi-sockets</artifactId>
  <description>Sockets over RDMA that can also read and write the peer's memory</description>

  <properties>
    <test.compilers>1</test.compilers>
    <!-- These tests mostly wait, so their classes run side by side. -->
    <parallel.tests>-Djunit.jupiter.execution.parallel</parallel.tests>
    <test.jvm.flags>${parallel.tests}.enabled=true ${parallel.tests}.mode.classes.default=concurrent</test.jvm.flags>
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
      <groupId>org.itapi</groupId>
      <artifactId>providers-roce</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.code-intelligence</groupId>
      <artifactId>jazzer-junit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!-- For the lab, which runs the same tests on verbs devices. -->
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>test-jar</goal>
            </goals>
            <configuration>
              <!-- Maven resolves this jar even when it skips the tests. -->
              <skip>false</skip>
              <outputDirectory>${project.build.directory}/test-jar</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
