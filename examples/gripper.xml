<!-- A gripper in MJCF, with two four-bar fingers on one motor: 4 modes. The dimensions are ours. -->
<mujoco model="Gripper">
  <compiler angle="degree"/>
  <default>
    <joint axis="0 1 0"/>
    <geom type="sphere" size="0.005"/>
  </default>
  <worldbody>
    <body name="palm" pos="0 0 0.1">
      <freejoint/>
      <geom/>
      <body name="right crank" pos="0.04 0 0">
        <joint name="crank" range="-30 45"/>
        <geom/>
        <body name="right finger" pos="0.01 0 0.05">
          <joint name="finger" range="-60 60"/>
          <geom/>
          <site name="right tip" pos="-0.02 0 0.05"/>
        </body>
      </body>
      <body name="right rocker" pos="0.015 0 0.01">
        <joint name="rocker" range="-60 60"/>
        <geom/>
      </body>
      <body name="left crank" pos="-0.04 0 0" euler="0 0 180">
        <joint name="left crank" range="-30 45"/>
        <geom/>
        <body name="left finger" pos="0.01 0 0.05">
          <joint name="left finger" range="-60 60"/>
          <geom/>
          <site name="left tip" pos="-0.02 0 0.05"/>
        </body>
      </body>
      <body name="left rocker" pos="-0.015 0 0.01" euler="0 0 180">
        <joint name="left rocker" range="-60 60"/>
        <geom/>
      </body>
    </body>
  </worldbody>
  <equality>
    <connect name="right pin" body1="right rocker" body2="right finger" anchor="0.012 0 0.052"/>
    <connect name="left pin" body1="left rocker" body2="left finger" anchor="0.012 0 0.052"/>
    <joint joint1="left crank" joint2="crank"/>
  </equality>
  <actuator>
    <position joint="crank"/>
  </actuator>
</mujoco>
