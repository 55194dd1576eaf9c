<?xml version="1.0" encoding="UTF-8"?>
<!--
  Fast DDS transport for large clouds. The default shared-memory segment holds 512 kB, so a
  best-effort cloud of several megabytes overwrites itself before it is read. The segment is the
  sender's: give this profile to the process that publishes the clouds too. See docs/node.md.
-->
<dds>
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>large_shared_memory</transport_id>
        <type>SHM</type>
        <segment_size>33554432</segment_size>
      </transport_descriptor>
      <!-- Other hosts are still reached over UDP. -->
      <transport_descriptor>
        <transport_id>udp</transport_id>
        <type>UDPv4</type>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="large_clouds" is_default_profile="true">
      <rtps>
        <userTransports>
          <transport_id>large_shared_memory</transport_id>
          <transport_id>udp</transport_id>
        </userTransports>
        <useBuiltinTransports>false</useBuiltinTransports>
      </rtps>
    </participant>
  </profiles>
</dds>
