<!-- An arm in URDF, with three parallel axes: 8 solutions for a pose. The dimensions are ours. -->
<robot name="Arm">
  <link name="base"/>
  <link name="turret"/>
  <link name="upper_arm"/>
  <link name="forearm"/>
  <link name="wrist_body"/>
  <link name="hand"/>
  <link name="flange"/>
  <link name="tool0"/>
  <joint name="shoulder_pan" type="revolute">
    <parent link="base"/> <child link="turret"/>
    <origin xyz="0 0 0.15"/> <axis xyz="0 0 1"/> <limit lower="-3.1" upper="3.1" effort="50" velocity="3"/>
  </joint>
  <joint name="shoulder_lift" type="revolute">
    <parent link="turret"/> <child link="upper_arm"/>
    <origin xyz="0 0.12 0"/> <axis xyz="0 1 0"/> <limit lower="-2.4" upper="2.4" effort="50" velocity="3"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/> <child link="forearm"/>
    <origin xyz="0.4 -0.1 0"/> <axis xyz="0 1 0"/> <limit lower="-2.8" upper="2.8" effort="50" velocity="3"/>
  </joint>
  <joint name="wrist_1" type="revolute">
    <parent link="forearm"/> <child link="wrist_body"/>
    <origin xyz="0.35 0 0"/> <axis xyz="0 1 0"/> <limit lower="-6.2" upper="6.2" effort="50" velocity="3"/>
  </joint>
  <joint name="wrist_2" type="revolute">
    <parent link="wrist_body"/> <child link="hand"/>
    <origin xyz="0 0.1 0"/> <axis xyz="0 0 -1"/> <limit lower="-6.2" upper="6.2" effort="50" velocity="3"/>
  </joint>
  <joint name="wrist_3" type="revolute">
    <parent link="hand"/> <child link="flange"/>
    <origin xyz="0 0 -0.09"/> <axis xyz="0 1 0"/> <limit lower="-6.2" upper="6.2" effort="50" velocity="3"/>
  </joint>
  <joint name="tool_mount" type="fixed">
    <parent link="flange"/> <child link="tool0"/>
    <origin xyz="0 0.08 0" rpy="-1.5707963267948966 0 0"/>
  </joint>
</robot>
