<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%level %logger{0}: %message%n</pattern>
    </encoder>
  </appender>
  <!-- Netty's suite sets TCP's options on purpose, and each would be a warning. -->
  <logger name="io.netty.bootstrap" level="error"/>
  <root level="${netty.log:-warn}">
    <appender-ref ref="console"/>
  </root>
</configuration>
