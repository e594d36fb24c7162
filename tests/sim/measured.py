"""What an AirSim client has made of its camera."""


def camera_facts(simulator):
    camera = simulator.camera
    shot = camera.first_shot
    return {
        "colour_px": [shot.rgb.shape[1], shot.rgb.shape[0]],
        "depth_px": [shot.depth.shape[1], shot.depth.shape[0]],
        "fov_degrees": round(camera.lens.colour.degrees, 2),
        "depth_fov_degrees": round(camera.lens.depth.degrees, 2),
        "colour_order": camera.shutter.colours.order,
        "depth_encoding": camera.encoding,
    }
