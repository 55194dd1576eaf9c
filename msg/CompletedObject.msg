# One object of a cloud. Its points are those of `completed_points` whose `instance` equals `id`.

# The points are the whole shape: measured ones and inferred ones.
uint8 COMPLETED=0
# The two others pass on the measured points and nothing inferred.
uint8 LOW_CONFIDENCE=1
uint8 TOO_FEW_POINTS=2

uint32 id             # unique in the message; with tracking, the same from cloud to cloud
uint8 status

uint32 class_id       # as in the input cloud
uint32 instance_id    # as in the input cloud; 0 for an object found by clustering

string category       # the model's name for the class, such as "car"
uint8 category_index  # the points' `category` field
string[] part_names   # indexed by the points' `part` field; part 255 is unknown

# The box, in the header's frame. For a completed object x is forward, y is left and z is up.
# For the others it bounds the measured points along the frame's own axes.
geometry_msgs/Pose pose
geometry_msgs/Vector3 size  # length, width and height in metres

float32 confidence    # 0 to 1
uint32 points_seen    # valid points of the input cloud
