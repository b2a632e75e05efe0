from .kinds import find_videos as find_videos
from .kinds import is_video as is_video
from .probe import VideoInfo as VideoInfo
from .probe import header as header
from .probe import probe as probe
from .reader import FrameBlock as FrameBlock
from .reader import read_frames as read_frames
from .writer import write_video as write_video
